"""DEM on any hierarchical model (Friston, Trujillo-Barreto and Daunizeau 2008), without torch."""
