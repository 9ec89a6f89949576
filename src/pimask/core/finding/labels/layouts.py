"""Lists the layouts that labelled values are read from."""

from pimask.core.finding.labels.page import Layout

LAYOUTS: tuple[Layout, ...] = ()
