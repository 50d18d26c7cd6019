"""Spiders: the stage between a capture and its items, with the links that a spider chooses."""
