"""What all routes share: reading requests, replying, access, logs and the OpenAPI document."""
