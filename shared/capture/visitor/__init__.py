"""Which cookies go with which request, so that each URL is archived as a first visitor would get it."""
