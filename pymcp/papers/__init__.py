"""The experiments of the MCPNet and CMIP papers, as tables."""
