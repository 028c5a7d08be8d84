from support.buckets import *  # noqa: F403
