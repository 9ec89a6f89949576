"""Examples for the detection benchmark. Secrets are drawn when a template is expanded, so no file holds one."""
