"""Arguments in, text or JSON out. Each command imports only what it uses."""
