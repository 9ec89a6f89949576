"""Lists the layouts that labelled values are read from."""

from pimask.core.finding.labels.assignments import ASSIGNMENTS
from pimask.core.finding.labels.drivers import DRIVERS
from pimask.core.finding.labels.flags import FLAGS
from pimask.core.finding.labels.form_fields import FORM_FIELDS
from pimask.core.finding.labels.messages import MESSAGES
from pimask.core.finding.labels.options import OPTIONS
from pimask.core.finding.labels.page import Layout
from pimask.core.finding.labels.sentences import SENTENCES, STATEMENTS
from pimask.core.finding.labels.spaced_keys import SPACED_KEYS
from pimask.core.finding.labels.stores import STORES
from pimask.core.finding.labels.tables.layout import TABLES

LAYOUTS: tuple[Layout, ...] = (
    ASSIGNMENTS,
    SPACED_KEYS,
    FLAGS,
    OPTIONS,
    STORES,
    FORM_FIELDS,
    DRIVERS,
    SENTENCES,
    MESSAGES,
    STATEMENTS,
    TABLES,
)
