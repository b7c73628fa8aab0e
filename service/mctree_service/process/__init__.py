"""Running the service: the server and the supervisor."""
