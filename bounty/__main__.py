from bounty.main import main

main()
