"""What concerns counts alone: a rate for each unit of exposure."""
