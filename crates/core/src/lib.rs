//! Everything that Countersign decides, with no I/O, clock or randomness of its own.
