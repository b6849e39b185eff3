"""What a journal takes: a manuscript and a supplement in Word, and each main figure alone."""
