"""What web servers and pages say, and how we answer: the same for crawling, validating and notifying."""
