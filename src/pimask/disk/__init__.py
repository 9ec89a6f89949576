"""What pimask reads from and keeps on disk."""
