"""What tests share: the cast, throwaway servers and the browser."""
