"""The papers that the help cites."""

MCPNET = "MCPNet: Pan et al. 2023, Bioinformatics, doi:10.1093/bioinformatics/btad373."
CMIP = "CMIP: Zheng et al. 2016, BMC Bioinformatics, doi:10.1186/s12859-016-1324-y."
BSPLINES = "B-spline mutual information: Daub et al. 2004."
CLR = "CLR: Faith et al. 2007."
ARACNE = "ARACNE, as the package minet has it: Meyer et al. 2008."
MRNET = "MRNET: Meyer et al. 2008."
NETBENCHMARK = "NetBenchmark: Bellot et al. 2015."
