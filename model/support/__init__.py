"""What any program needs: kinds of array, declared keywords, versions, and news for the terminal."""
