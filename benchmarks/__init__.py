"""`python dev.py bench FILM COUGH` measures the app beside a plain Keras and librosa baseline."""
