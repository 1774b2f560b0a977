"""The oversight study: its scenarios and procedure, a person's check-up, and the analysis of many."""
