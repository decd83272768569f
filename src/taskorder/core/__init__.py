"""What every layer needs: tasks, errors, seeds, files, hashes and plug-ins."""
