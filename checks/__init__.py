"""What the notebooks' tests share. None of it is in the wheel."""
