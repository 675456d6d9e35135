"""What every part needs: errors, files, the model container, settings, epochs and threads."""
