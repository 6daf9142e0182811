"""The list of visits: its item model, delegate, filters and panel."""
