"""The Setup tab's pages for the lens, hand-eye, the TCP, the checks and earlier versions."""
