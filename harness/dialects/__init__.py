"""Each module here turns a scripted reply into the events of one family of provider APIs."""
