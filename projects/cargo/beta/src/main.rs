//! The second of two modules.

fn main() {
    println!("{}", alpha::value());
}
