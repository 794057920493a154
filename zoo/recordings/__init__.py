"""Jobs on single sound files: naming the word, exporting features, and mixing."""
