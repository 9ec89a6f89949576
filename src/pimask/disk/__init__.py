"""This package owns the files that pimask reads and keeps: configs, the machine key, stores and logs."""
