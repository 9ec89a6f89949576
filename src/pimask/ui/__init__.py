"""This package words what the user sees. Panels, dialogs and messages are plain data, which the shim draws."""
