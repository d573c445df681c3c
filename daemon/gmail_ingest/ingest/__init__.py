"""From raw bytes to stored contacts: the one way in for polling, import, retry and reprocess."""
