"""Where the answers of studies come from: workers, the disk, or the spot."""
