"""Whole collections: how their videos are related, which copies to keep, and the quarantine."""
