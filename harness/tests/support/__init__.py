"""What the Python tests share."""
import signal

# A shell starts background jobs with SIGINT ignored, and clgrade would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
