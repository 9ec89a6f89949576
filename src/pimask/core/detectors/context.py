from pimask.core.detectors.detector import Detector, after

CONTEXT = (
    Detector("bearer-token", "bearer token", (after("bearer", r" (?P<value>[\w.~+/=-]{16,})"),), (), ()),
    Detector(
        "database-userinfo",
        "password in a database URL",
        (after("://", r"[^\s:/@]{0,64}:(?P<value>[^\s/]{1,128})@"),),
        (),
        (),
    ),
    Detector(
        "secret-assignment",
        "secret",
        (
            after(
                "password pass secret token key", r"""["']? ?[=:] ?["']?(?P<value>(?=[A-Za-z]{0,30}\d)[\w+/=-]{12,})"""
            ),
        ),
        (),
        (),
    ),
)
