"""Where contacts leave: export formats, the webhook and CardDAV."""
