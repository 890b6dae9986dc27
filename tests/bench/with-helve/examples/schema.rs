//! Prints the schema of `search`. It reads the registry itself, to spare a build of the runtime.

use helve::__private::{Block, Member, inventory, share};
use with_helve as _;

fn main() {
    for member in inventory::iter::<Block>().flat_map(|block| block.members) {
        if let Member::Tool(tool) = member
            && tool.name == "search"
        {
            print!("{}", tool.bind(&share(())).input_schema());
        }
    }
}
