//! Platform emulators and the adapter conformance suite.
