"""Methods that ask a language model, and the hybrid of HypatiaX."""
