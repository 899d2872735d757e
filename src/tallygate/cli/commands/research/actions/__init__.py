"""The actions of `tallygate bench`. Each has one function for its options and one that acts."""
