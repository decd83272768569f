"""The orderer contract, the registry, and one file to an orderer."""
