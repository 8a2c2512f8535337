// The guard has run by now.
int main() { return 0; }
