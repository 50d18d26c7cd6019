"""The web's formats and protocols. Nothing here touches the database."""
