"""How the matcher's own events read in a timeline."""

SENTENCES = {
    "finding.folded": "Joined F-{into} when it was matched again",
    "link.withdrawn": "Lost its automatic link in a reclustering",
}
