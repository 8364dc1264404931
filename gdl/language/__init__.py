"""Read and write the languages of rules: KIF, infix GDL, and Stanford's operations."""
