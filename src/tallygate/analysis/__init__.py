"""What code and scripts mean, for every producer that reads them."""
