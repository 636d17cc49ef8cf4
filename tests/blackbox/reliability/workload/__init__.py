"""The kill campaign's workload: clients that carry on through every restart, one family in each file.

To cover a new feature, derive from `Client`, and list the class in `campaign.py`.
"""
