"""Video manifests (HLS and DASH). One rendition of each stream is captured: the one that replay will ask for."""
