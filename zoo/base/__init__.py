"""What every layer needs: errors, progress, and the one reader and writer of each format."""
