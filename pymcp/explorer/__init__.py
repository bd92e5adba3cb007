"""The report: one offline page in which every gene of a network can be explored."""
