"""The English template of each code in `domain.codes`, one module for each enum."""
