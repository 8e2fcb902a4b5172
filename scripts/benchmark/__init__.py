"""The parts of scripts/bench. To add a row, edit groups.py."""
