"""What image viewers and maps ask for: IIIF, Deep Zoom, Zoomify and map tiles."""
